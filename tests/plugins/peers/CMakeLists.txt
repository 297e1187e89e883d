# Peers for the devices that send text. Link test_peers and include "peers/web_server.hpp" for a
# web server or an SMS gateway.
add_library(test_peers STATIC peer.cpp)
target_include_directories(test_peers PUBLIC ..)
target_link_libraries(test_peers PUBLIC test_support)
target_compile_definitions(test_peers PUBLIC PEERS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
