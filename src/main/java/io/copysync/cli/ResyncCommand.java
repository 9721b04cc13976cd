package io.copysync.cli;

import picocli.CommandLine.Command;

@Command(name = "resync")
final class ResyncCommand {}
