warpglass_part(simt_isa USES simt_base Boost::headers)
# The loops over a warp's lanes rely on the vectoriser.
target_compile_options(simt_isa PRIVATE -O3 -fno-trapping-math)
