package io.copysync.cli;

import picocli.CommandLine.Command;

@Command(name = "status")
final class StatusCommand {}
