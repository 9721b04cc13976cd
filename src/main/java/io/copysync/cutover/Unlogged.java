package io.copysync.cutover;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** One kind of data that no log carries, and that the cutover therefore copies while the source is quiet. */
interface Unlogged {
    /** A value for each piece in the source that changes when the piece is written, by the piece's name. */
    Map<String, String> stamps() throws SQLException;

    /** What is to be carried, for a report, such as "3 sequences"; empty if there is nothing. */
    String summary() throws SQLException;

    /** What cannot be carried, each with what a person can do. */
    List<String> leftBehind() throws SQLException;

    /** Makes the target's equal to the source's. It may be run again. */
    void carry() throws SQLException;

    /** Does as much of {@link #carry} as a rollback undoes, without a commit, and fails where that would. */
    default void rehearse() throws SQLException {}
}
