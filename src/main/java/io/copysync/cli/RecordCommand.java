package io.copysync.cli;

import picocli.CommandLine.Command;

@Command(name = "record")
final class RecordCommand {}
