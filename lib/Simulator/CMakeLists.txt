tilec_library(Simulator TilecPackage TilecKernels TilecFormats ${CMAKE_DL_LIBS})

# Only MPICH's header is needed here: Mpi.cpp opens the library when it runs under mpirun.
option(TILEC_WITH_MPI "Simulate across processes under mpirun, if MPICH is found" ON)
find_path(TILEC_MPICH_INCLUDE mpi.h PATH_SUFFIXES mpich mpich-${CMAKE_SYSTEM_PROCESSOR})
if(TILEC_WITH_MPI AND TILEC_MPICH_INCLUDE)
  set_source_files_properties(Mpi.cpp PROPERTIES
    COMPILE_DEFINITIONS TILEC_HAS_MPI_HEADER COMPILE_OPTIONS "-isystem${TILEC_MPICH_INCLUDE}")
endif()
