// ThreadSanitizer's settings. They are compiled in, so that the processes that tests start have
// them too.

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's names.

extern "C" const char* __tsan_default_options() { return "halt_on_error=1"; }

extern "C" const char* __tsan_default_suppressions() { return ""; }

// NOLINTEND(bugprone-reserved-identifier)
