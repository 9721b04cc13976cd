package io.copysync.cli;

import picocli.CommandLine.Command;

@Command(name = "check")
final class CheckCommand {}
