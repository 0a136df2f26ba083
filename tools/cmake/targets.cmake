# What all of the project's own targets have in common.

# Warnings and sanitizers. A .cu file is CUDA where there is a toolkit, and plain C++ where there is none.
function(scree_own_target target)
  set(warnings -Wall -Wextra $<$<BOOL:${SCREE_WERROR}>:-Werror>)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xcompiler=-Wall,-Wextra>"
    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${SCREE_WERROR}>>:--Werror=all-warnings;-Xcompiler=-Werror>")
  # A parent project may have no build type, and would not expect a slow library for that.
  target_compile_options(${target} BEFORE PRIVATE $<$<CONFIG:>:-O3>)
  if(SCREE_SANITIZE)
    # Optimising instrumented code takes longer than it saves the tests, but for the library's.
    set(level -O0)
    if(target MATCHES "^scree_(runtime|host)$")
      set(level -Og)
    endif()
    set(flags ${level} -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${SCREE_SANITIZE};${flags}>")
    target_link_options(${target} PRIVATE -fsanitize=${SCREE_SANITIZE})
  endif()
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF INSTALL_RPATH_USE_LINK_PATH ON)

  if(NOT SCREE_CUDA)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()

# Objects that go into the library.
function(scree_library_part target)
  add_library(${target} OBJECT ${ARGN})
  scree_own_target(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
  target_link_libraries(${target} PUBLIC scree_internals)
endfunction()

# A program that is installed, and that finds the library wherever the prefix is moved.
function(scree_program target)
  add_executable(${target} ${ARGN})
  scree_own_target(${target})
  file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${to_library}")
  install(TARGETS ${target})
  set_property(GLOBAL APPEND PROPERTY SCREE_PROGRAMS ${target})
endfunction()
