# Three libraries of headers and one script are not taken from conda-forge. They suit any system, so
# with RATOON_FETCH they are unpacked from Debian 12's packages into the build folder.

option(RATOON_FETCH "Download the files that environment.yml lacks" ${in_conda})
set(RATOON_DEBIAN_MIRROR http://deb.debian.org/debian CACHE STRING "Where RATOON_FETCH looks")
set(ratoon_fetched ${PROJECT_BINARY_DIR}/fetched)

function(ratoon_fetch package sha256)
  set(file ${ratoon_fetched}/${sha256}.deb)
  if(NOT RATOON_FETCH OR EXISTS ${file}.unpacked)
    return()
  endif()
  file(DOWNLOAD ${RATOON_DEBIAN_MIRROR}/pool/main/${package} ${file} EXPECTED_HASH SHA256=${sha256})
  file(ARCHIVE_EXTRACT INPUT ${file} DESTINATION ${ratoon_fetched})
  file(ARCHIVE_EXTRACT INPUT ${ratoon_fetched}/data.tar.xz DESTINATION ${ratoon_fetched})
  file(TOUCH ${file}.unpacked)
endfunction()

ratoon_fetch(libr/librandom123/librandom123-dev_1.14.0+dfsg-4_all.deb
  47439c9220098f49684be81f700e328f080e0a7028f6bd704ca47e108dff5b19)
ratoon_fetch(libs/libstb/libstb-dev_0.0~git20220908.8b5f1f3+ds-1_amd64.deb
  4f85f82942c61845ac96d64d722ef1b2f4897d6662cb98bc5ff78596b8fbb144)
ratoon_fetch(n/node-chart.js/libjs-chart.js_3.9.1+~0.2.1-2_all.deb
  16456ab02ad662f480ae3f4d0769a069f69133d0a957821925bbdd648ae5390a)
ratoon_fetch(p/protozero/libprotozero-dev_1.7.1-1_amd64.deb
  a7091f91d6c35608ee3ce6b36f4656cd7d1266539cf02c253927bd1a978647ac)
