# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_RATOON_IS_INSTALLED && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(classify LANGUAGES CXX)

find_package(ratoon 0.2 REQUIRED)
add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE ratoon::ratoon)
