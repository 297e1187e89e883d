belfry_add_layer(editor ABOVE loader replay store
  SOURCES changes.cpp draft.cpp editor.cpp forms.cpp guard.cpp outline.cpp pack_file.cpp patch.cpp
    reaches.cpp saving.cpp trial.cpp words.cpp)
