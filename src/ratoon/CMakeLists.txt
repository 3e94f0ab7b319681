# A layer uses only layers that stand above it here.
ratoon_layer(base PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE ratoon_simd TBB::tbb ZLIB::ZLIB)
target_include_directories(ratoon_base SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR})

ratoon_layer(data PUBLIC ratoon_base PRIVATE ZLIB::ZLIB)
ratoon_layer(machine PUBLIC ratoon_base PRIVATE ratoon_simd)
ratoon_layer(network PUBLIC ratoon_base PRIVATE ratoon_simd)
ratoon_layer(search PUBLIC ratoon_base PRIVATE ratoon_simd Eigen3::Eigen)

ratoon_layer(language PUBLIC ratoon_machine)
ratoon_layer(model PUBLIC ratoon_data ratoon_machine ratoon_network)

ratoon_layer(learn PUBLIC ratoon_model ratoon_search PRIVATE ratoon_language ratoon_simd)
ratoon_embed(ratoon_learn row_hash.inc programs/row_hash.rasm)

ratoon_layer(run PUBLIC ratoon_learn PRIVATE tomlplusplus::tomlplusplus)
ratoon_embed(ratoon_run named_recipes.inc recipes/*.toml)
