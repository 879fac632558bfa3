cmake_minimum_required(VERSION 3.16)
project(worldd VERSION 0.1.0 DESCRIPTION "The player client of worldd" LANGUAGES C)

option(WORLDD_TESTS "Build the tests and the examples, which need a C++ compiler too" OFF)
option(WORLDD_STATIC_SODIUM "Link libsodium into the shared library, so that a game ships one file" OFF)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
include(cmake/sodium.cmake)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)

function(worldd_library name type)
  add_library(${name} ${type} ${sources})
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden
                                           POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/../cpp/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${name} PRIVATE worldd::sodium $<IF:$<PLATFORM_ID:Windows>,ws2_32,m>)
  target_compile_definitions(${name} PRIVATE $<$<PLATFORM_ID:Linux,Android>:_POSIX_C_SOURCE=200809L>)
endfunction()

worldd_library(worldd SHARED)
add_library(worldd::worldd ALIAS worldd)
target_compile_definitions(worldd PRIVATE WORLDD_EXPORTS)
set_target_properties(worldd PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
if(WIN32)
  set_target_properties(worldd PROPERTIES PREFIX "") # C# looks for worldd.dll
elseif(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
  # An engine may have a libsodium of its own.
  target_link_options(worldd PRIVATE LINKER:--exclude-libs,ALL)
endif()

worldd_library(worldd_static STATIC)
add_library(worldd::static ALIAS worldd_static)
set_target_properties(worldd_static PROPERTIES EXPORT_NAME static)
if(NOT MSVC) # where worldd.lib goes with the DLL
  set_target_properties(worldd_static PROPERTIES OUTPUT_NAME worldd)
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/worldd)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/worldd.pc.in worldd.pc @ONLY)
write_basic_package_version_file(worldd-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS worldd worldd_static EXPORT targets)
install(EXPORT targets NAMESPACE worldd:: DESTINATION ${package})
install(DIRECTORY include/ ../cpp/include/ TYPE INCLUDE)
install(FILES cmake/worldd-config.cmake cmake/sodium.cmake ${PROJECT_BINARY_DIR}/worldd-config-version.cmake
        DESTINATION ${package})
install(FILES ${PROJECT_BINARY_DIR}/worldd.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(WORLDD_TESTS)
  include(cmake/tests.cmake)
endif()
