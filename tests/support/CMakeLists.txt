add_library(test_support STATIC folder.cpp live_site.cpp network.cpp process.cpp)
target_include_directories(test_support PUBLIC ..)
target_link_libraries(test_support PUBLIC belfry_language GTest::gmock fmt::fmt rapidcheck)
target_compile_definitions(test_support PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}")
