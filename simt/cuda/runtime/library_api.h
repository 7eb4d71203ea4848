// What the libraries that are built on the runtime ask of it, beyond its public API.
#pragma once

extern "C" {

/// Records that the call of `function` which returns to `site` failed. The two names must last as long as the program.
void __cudaLibraryFailure(const char* function, const void* site, const char* status, const char* cause);

/// Says that the kernel with this host stub is a library's, and not the program's own.
void __cudaLibraryKernel(const void* stub);

/// Says that this allocation lasts as long as a handle of the library, so it is no leak of the program's.
void __cudaLibraryMemory(const void* allocation);

/// Ends the run, saying that `what` is not supported.
void __cudaLibraryRefusal(const char* what);
}
