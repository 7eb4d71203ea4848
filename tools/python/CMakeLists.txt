find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
# Nanobind's split mode leaves all that depends on Python's version to the package nanobind-backend. Its other way to
# the stable ABI starts at Python 3.12.
nanobind_add_module(python_core BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION 3.11 NB_SUPPRESS_WARNINGS
  BACKEND_PYPI nanobind_backend  # The same to pip. With its hyphen, clang-tidy takes this macro for a subtraction.
  ${sources})
target_compile_definitions(python_core PRIVATE WARPGLASS_VERSION="${PROJECT_VERSION}")
target_link_libraries(python_core PRIVATE warpglass_options warpglass_workloads)

# In a wheel the package's folder is the prefix of an installation (see pyproject.toml).
set(package ${PROJECT_BINARY_DIR}/python/warpglass)
set_target_properties(python_core PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")
install(TARGETS python_core LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)

set(stub ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi)
if(CMAKE_CROSSCOMPILING)
  set(Python_EXECUTABLE ${CMAKE_SYSROOT}/emulated-python3)
endif()
nanobind_add_stub(python_stub MODULE _core OUTPUT ${stub} PYTHON_PATH ${package} DEPENDS python_core
  INCLUDE_PRIVATE)  # Which to stubgen is also a name that ends in _, such as add_.
install(FILES ${stub} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)

# Links give it the same shape in the build folder, so PYTHONPATH=build/python runs the sources as they are edited.
file(GLOB files CONFIGURE_DEPENDS warpglass/*.py warpglass/nn warpglass/py.typed)
file(MAKE_DIRECTORY ${package})
file(REMOVE ${package}/_core${NB_SUFFIX})  # Python would prefer one from an older build, which is for its version alone.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_warpglass_command ${PROJECT_BINARY_DIR}/python/_warpglass_command SYMBOLIC)
foreach(file IN LISTS files ITEMS ${stub} ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
