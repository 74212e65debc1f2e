find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG)
if(NOT Python_FOUND OR NOT pybind11_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The Python package needs Python's headers and pybind11")
  endif()
  message(STATUS "Without Python's headers and pybind11, the Python package is left out")
  return()
endif()

set(package "${PROJECT_BINARY_DIR}/python/tilec")
pybind11_add_module(_simulator MODULE NO_EXTRAS Bindings.cpp)
target_link_libraries(_simulator PRIVATE TilecSimulator)
set_target_properties(_simulator PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}"
                                            INSTALL_RPATH_USE_LINK_PATH ON)

if(SKBUILD)
  install(TARGETS _simulator DESTINATION tilec COMPONENT Python)
  return()
endif()

# With links to the sources and the programs, PYTHONPATH=build/python is as good as an installation.
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/tilec"
     tilec/*.py tilec/*.pyi tilec/py.typed)
foreach(source IN LISTS sources ITEMS generation importer)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/tilec/${source}" "${package}/${source}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${package}/bin" SYMBOLIC)
file(CONFIGURE OUTPUT "${package}.dist-info/METADATA"
     CONTENT "Metadata-Version: 2.1\nName: tilec\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT "${package}.dist-info/entry_points.txt"
     CONTENT "[torch_dynamo_backends]\ntilec = tilec.backend:compile_graph\n")
foreach(program tilec-generate tilec-import)
  configure_file(tilec-import "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program}" COPYONLY)
endforeach()
