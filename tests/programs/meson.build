# Small programs that tests run as tasks. Testbeds have them in /usr/local/bin.
