package io.copysync.cli;

import picocli.CommandLine.Command;

@Command(name = "dead-letters")
final class DeadLettersCommand {}
