package io.copysync.event;

import java.io.Serializable;

/**
 * How far a source has been read. The target stores one offset per stream, in the transaction that holds the changes.
 *
 * @param stream what is being read, such as one file or one partition
 * @param offset a place in it, which only its source interprets
 */
public record Position(String stream, String offset) implements Serializable {}
