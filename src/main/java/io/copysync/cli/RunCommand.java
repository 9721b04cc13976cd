package io.copysync.cli;

import picocli.CommandLine.Command;

@Command(name = "run")
final class RunCommand {}
