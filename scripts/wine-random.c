// bcryptprimitives.dll, for tests under Wine 8, which lacks it. Rust gets random numbers there.

#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return RtlGenRandom(bytes, count);
}
