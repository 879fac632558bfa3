# The tests and the examples, on a copy of the library with AddressSanitizer and UndefinedBehaviorSanitizer.
enable_language(CXX)
enable_testing()
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

worldd_library(checked STATIC)
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(checked PUBLIC ${sanitizers} -O1 -Wall -Wextra -Wconversion -Wshadow -Wpedantic -Werror)
target_link_options(checked PUBLIC ${sanitizers})

add_executable(story_c examples/story.c)
target_link_libraries(story_c checked)
foreach(name story leaderboard)
  add_executable(${name}_cpp ../cpp/examples/${name}.cpp)
  target_link_libraries(${name}_cpp checked)
  target_compile_options(${name}_cpp PRIVATE -fno-exceptions -fno-rtti -O0)
endforeach()

add_library(rig STATIC tests/check.c tests/rig.c)
target_include_directories(rig PUBLIC tests src)
target_compile_definitions(rig PRIVATE VECTORS="${PROJECT_SOURCE_DIR}/../vectors.json")
target_link_libraries(rig PUBLIC checked worldd::sodium)

foreach(name vectors view_vectors misuse values session queries views changes movement memory fuzz)
  add_executable(${name} tests/${name}.c)
  target_link_libraries(${name} rig)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_options(memory PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)

# This one needs a server, so a Go test runs it.
add_executable(boards tests/boards.c)
target_link_libraries(boards rig)

add_executable(cpp ../cpp/tests/player.cpp)
target_link_libraries(cpp rig)
target_compile_options(cpp PRIVATE -fno-exceptions -fno-rtti -O0)
add_test(NAME cpp COMMAND cpp)
