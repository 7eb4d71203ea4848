// PyTorch starts MAGMA before its first use of linear algebra, even if another library is to do the work.
extern "C" int magma_init() { return 0; }  // NOLINT(readability-identifier-naming)
