add_library(belfry_language STATIC
  expression.cpp expression_parser.cpp functions.cpp json_reader.cpp operators.cpp pattern.cpp
  pattern_index.cpp spelling.cpp suggest.cpp template.cpp time_zone.cpp trigger.cpp)
target_include_directories(belfry_language PUBLIC ..)
target_link_libraries(belfry_language
  PUBLIC Belfry::sdk fmt::fmt
  PRIVATE Boost::json PkgConfig::re2 cctz)
