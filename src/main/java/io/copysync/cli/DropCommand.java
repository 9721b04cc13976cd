package io.copysync.cli;

import picocli.CommandLine.Command;

@Command(name = "drop")
final class DropCommand {}
