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
