package io.copysync.source.live;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class MessageSpoolTest {
    @TempDir
    Path folder;

    @Test
    void messagesComeBackAsTheyWereWhereverABlockEnds() throws IOException {
        Random random = new Random(1);
        for (int first = MessageSpool.BLOCK - 20; first < MessageSpool.BLOCK; first++) {
            try (MessageSpool spool = new MessageSpool(new MessageSpool.Disk(folder, Long.MAX_VALUE))) {
                List<byte[]> messages = new ArrayList<>();
                for (int length : List.of(first, 1, 0, random.nextInt(3 * MessageSpool.BLOCK), random.nextInt(9))) {
                    byte[] message = new byte[length];
                    random.nextBytes(message);
                    messages.add(message);
                    spool.add(ByteBuffer.allocate(length + 3).put(3, message).position(3));
                }
                for (byte[] message : messages) {
                    assertThat(spool.next()).isEqualTo(message);
                }
                assertThat(spool.next()).isNull();
            }
        }
    }

    @Test
    void spoolsShareOneLimitUntilTheyAreClosed() throws IOException {
        MessageSpool.Disk disk = new MessageSpool.Disk(folder, 3 * MessageSpool.BLOCK);
        ByteBuffer twoBlocks = ByteBuffer.allocate(2 * MessageSpool.BLOCK);
        try (MessageSpool one = new MessageSpool(disk);
                MessageSpool other = new MessageSpool(disk)) {
            one.add(twoBlocks);
            assertThatThrownBy(() -> other.add(twoBlocks)).hasMessageContaining("source.max-spool");
        }
        try (MessageSpool later = new MessageSpool(disk)) {
            later.add(twoBlocks);
            assertThat(later.next()).hasSize(twoBlocks.capacity());
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theFileHasNoNameShowsNoValueAndIsNotTrustedOnceDamaged() throws IOException {
        try (MessageSpool spool = new MessageSpool(new MessageSpool.Disk(folder, Long.MAX_VALUE))) {
            spool.add(ByteBuffer.wrap("secret".repeat(MessageSpool.BLOCK).getBytes(ISO_8859_1)));
            assertThat(folder).isEmptyDirectory();
            Path file = openFiles().get(0);
            assertThat(Files.readString(file, ISO_8859_1))
                    .hasSize(6 * MessageSpool.BLOCK)
                    .doesNotContain("secret");

            Files.write(file, new byte[16], StandardOpenOption.WRITE);
            assertThatThrownBy(spool::next).hasMessageContaining("damaged");
        }
        assertThat(openFiles()).isEmpty();
    }

    /** The descriptors of this process that lead into the test's folder. */
    private List<Path> openFiles() throws IOException {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return descriptors.filter(this::leadsIntoFolder).toList();
        }
    }

    private boolean leadsIntoFolder(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).startsWith(folder.toRealPath());
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }
}
