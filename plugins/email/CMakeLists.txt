belfry_add_plugin(email SOURCES email.cpp message.cpp LIBRARIES belfry_transfer fmt::fmt)
