cutover.quiet: 50ms
