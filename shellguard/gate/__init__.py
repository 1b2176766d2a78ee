"""The Linux kernel gate: every program start and file change below `wrap` waits for the guard's answer."""
