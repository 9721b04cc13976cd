target.objects: all
cutover.quiet: 50ms
