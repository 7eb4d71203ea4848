# The shared libarchive would bring into a wheel libxml2 and ICU, which are 35 MB, and a need for glibc 2.36, which
# Ubuntu 22.04 lacks. No format that we read uses those.
if(WARPGLASS_STATIC_LIBARCHIVE)
  find_library(STATIC_LIBARCHIVE libarchive.a REQUIRED)
  set_target_properties(LibArchive::LibArchive PROPERTIES
    IMPORTED_LOCATION ${STATIC_LIBARCHIVE} INTERFACE_LINK_LIBRARIES "bz2;lz4;lzma;nettle;z;zstd")
endif()
