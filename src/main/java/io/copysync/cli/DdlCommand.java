package io.copysync.cli;

import picocli.CommandLine.Command;

@Command(name = "ddl")
final class DdlCommand {}
