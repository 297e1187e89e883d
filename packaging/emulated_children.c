// Preloaded by `emulate`. A kernel without a binfmt rule cannot start a foreign program, so this
// puts the emulator before belfry in each command that runs it.
#include <dlfcn.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>

// The native programs in between, such as env, could not load this.
__attribute__((constructor)) static void hide(void) { unsetenv("LD_PRELOAD"); }

int posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const argv[], char* const envp[]) {
  enum { most_words = 64 };
  const char* words[most_words + 2] = {0};
  int count = 0;
  for (int i = 0; argv[i] != NULL; ++i) {
    if (count >= most_words) abort();
    const char* word = i == 0 ? file : argv[i];
    const char* name = strrchr(word, '/');
    if (name != NULL && strcmp(name, "/belfry") == 0) words[count++] = EMULATOR;
    words[count++] = word;
  }
  __typeof__(posix_spawnp)* next = NULL;
  *(void**)&next = dlsym(RTLD_NEXT, "posix_spawnp");
  return next(pid, words[0], actions, attributes, (char* const*)words, envp);
}

int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const argv[], char* const envp[]) {
  return posix_spawnp(pid, path, actions, attributes, argv, envp);
}
