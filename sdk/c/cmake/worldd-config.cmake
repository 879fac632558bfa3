include(${CMAKE_CURRENT_LIST_DIR}/sodium.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
