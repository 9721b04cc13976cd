package io.copysync.hook;

import io.copysync.event.Finding;

/**
 * That a hook has ended a sync for good.
 *
 * @param at when, in ISO 8601
 * @param news what a service logs as it ends
 * @param refusal why no later run starts
 */
public record SyncEnd(String at, String news, Finding refusal) {}
