package io.copysync.cli;

import picocli.CommandLine.Command;

@Command(name = "verify")
final class VerifyCommand {}
