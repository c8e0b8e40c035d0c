use proptest::{prelude::*, test_runner::RngSeed};

use sayso_protocol::holder::Banner;

use super::*;
use crate::overlay::Overlay;

const SMALL: Size = Size { columns: 12, rows: 5 };

fn fed(bytes: impl AsRef<[u8]>) -> (Emulator, Effects) {
    let (mut emulator, mut effects) = (Emulator::new(SMALL, None), Effects::default());
    emulator.feed(bytes.as_ref(), &mut effects);
    (emulator, effects)
}

fn painted(emulator: &mut Emulator) -> Vec<u8> {
    let mut out = Vec::new();
    emulator.paint(Mark::default(), emulator.size.rows, &mut out);
    out
}

/// What a person would see, and where the next character goes.
fn appearance(emulator: &Emulator) -> impl PartialEq + std::fmt::Debug + use<> {
    let look = |cell: &Cell| {
        let flags = cell.flags & (Flags::BOLD | Flags::INVERSE | Flags::ALL_UNDERLINES);
        (cell.fg, cell.bg, flags, rare_styles::codes(cell).collect::<Vec<_>>())
    };
    let text = |cell| rows::text(std::slice::from_ref(cell), |_| false);
    let cells = |index| emulator.row(index).iter().map(|cell| (text(cell), look(cell))).collect::<Vec<_>>();
    let cursor = &emulator.term.grid().cursor;
    let rows: Vec<_> = (0..emulator.term.screen_lines()).map(cells).collect();
    (rows, cursor.point, look(&cursor.template), *emulator.term.mode(), emulator.title.clone())
}

#[rustfmt::skip]
const DRAWING: &[&str] = &[
    "a", "word ", "é", "a long line that wraps", "\r\n", "\n", "\r", "\x08", "\x1b[1m", "\x1b[0m", "\x1b[7m", "\x1b[4:3m",
    "\x1b[31m", "\x1b[104m", "\x1b[38;5;200m", "\x1b[48;2;1;22;133m", "\x1b[H", "\x1b[3;11H", "\x1b[2J", "\x1b[K",
    "\x1b[2;4r", "\x1b[r", "\x1b[L", "\x1b[2M", "\x1bM", "\x1b7", "\x1b8", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?25l",
    "\x1b[?2004h", "\x1b[?1000;1006h", "\x1b[?1003h", "\x1b[?1h\x1b=", "\x1b[>1u", "\x1b[<u", "\x1b]0;title\x07",
    "\x1b[?2026h", "\x1b[4h", "\x1b[4l", "\x1b[5m", "\x1b[25m", "\x1b[1;53m", "\x1b[55m", "\x1b[0;6;38;5;53m", "नमस्ते",
    "বাংলা", "क्\u{200d}ष", "❤\u{fe0f}",
];

/// Text as a shell's commands print it, which only ever flows on.
#[rustfmt::skip]
const PROSE: &[&str] = &[
    "a", "word", "a-long-line-that-wraps", "\r\n", "x\r\n", "\x1b[31m", "\x1b[5;53m", "\x1b[0m", "हिन्दी", "世界", "👋",
    "👩\u{200d}💻", "தமிழ்",
];

/// Gives all the lines of a desk that is sent these bytes, with those in its history.
fn lines_on_a_desk(size: Size, bytes: &[u8]) -> String {
    let mut desk = Emulator::logging();
    desk.resize(size);
    desk.feed(bytes, &mut Effects::default());
    desk.into_log().trim_end().into()
}

fn with_banner(spares_text: bool) -> Overlay {
    let mut overlay = Overlay::default();
    overlay.banner = Some(Banner { text: "世 asks".into(), keys: "a".into(), spares_text });
    overlay
}

#[rustfmt::skip]
const HOSTILE: &[&[u8]] = &[
    b"\x1b", b"[", b"]", b"P", b"?", b">", b"$", b";", b"0", b"3", b"6", b"1049", b"65535", b"999999999", b"h", b"l", b"r",
    b"u", b"b", b"@", b"J", b"L", b"H", b"c", b"n", b"\x07", b"\\", b"\n", b"\t", b"\xff", b"\xe4\xb8", "世".as_bytes(),
    "\u{301}".as_bytes(), "\u{fe0f}".as_bytes(), b"\x1b[", b"\x1b[?", b"\x1b#8", "\u{200d}".as_bytes(), b"m", b"5",
];

fn stream<T: AsRef<[u8]> + std::fmt::Debug + Clone>(parts: &'static [T]) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(prop::sample::select(parts), 0..60)
        .prop_map(|parts| parts.iter().flat_map(|part| part.as_ref().to_vec()).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn a_painted_desk_looks_like_the_original(bytes in stream(DRAWING)) {
        let (mut original, _) = fed(bytes);
        let (mut desk, _) = fed(painted(&mut original));
        prop_assert_eq!(appearance(&desk), appearance(&original));
        let alternate = original.is_alternate();
        prop_assert_eq!(desk.modes.keyboard_flags(alternate), original.modes.keyboard_flags(alternate));
        prop_assert_eq!(desk.modes.region, original.modes.region);
        prop_assert_eq!(desk.with_primary(|it| it.screen().rows), original.with_primary(|it| it.screen().rows));
    }

    #[test]
    fn a_banner_leaves_no_trace(reads in prop::collection::vec(stream(DRAWING), 1..4)) {
        let ((mut original, _), (mut desk, _), mut overlay) = (fed(""), fed(""), with_banner(false));
        let mut effects = Effects::default();
        for bytes in reads {
            original.feed(&bytes, &mut effects);
            overlay.draw(&original, SMALL, &mut effects.output);
            overlay.lift(&original, &mut effects.output);
        }
        desk.feed(&effects.output, &mut Effects::default());
        prop_assert_eq!(appearance(&desk), appearance(&original));
        prop_assert_eq!(desk.screen().scrolled, original.screen().scrolled);
    }

    #[test]
    fn no_resize_loses_a_line(bytes in stream(PROSE), sizes in prop::collection::vec((4..30u16, 2..9u16), 0..4)) {
        let bytes = [&bytes[..], b"\r\n"].concat();
        let (mut original, _) = fed(&bytes);
        sizes.into_iter().for_each(|(columns, rows)| original.resize(Size { columns, rows }));
        let (shown, written) = (lines_on_a_desk(original.size, &painted(&mut original)), lines_on_a_desk(SMALL, &bytes));
        // A painting breaks a wrapped line where the history ends, and before a wide character that did not fit.
        prop_assert_eq!(shown.replace('\n', ""), written.replace('\n', ""));
        prop_assert!(shown.lines().count() >= written.lines().count(), "{shown:?} joins lines of {written:?}");
    }

    #[test]
    fn where_reads_end_changes_nothing(bytes in stream(HOSTILE), step in 1..7usize) {
        let (_, whole) = fed(&bytes);
        let (mut emulator, mut pieces) = fed("");
        bytes.chunks(step).for_each(|chunk| emulator.feed(chunk, &mut pieces));
        prop_assert_eq!((pieces.output, pieces.reports), (whole.output, whole.reports));
    }

    #[test]
    fn no_output_or_size_stops_the_terminal(steps in prop::collection::vec((stream(HOSTILE), 0..9u16, 0..6u16), 1..5)) {
        let (mut emulator, mut effects) = fed("");
        for (bytes, columns, rows) in steps {
            emulator.feed(&bytes, &mut effects);
            emulator.resize(Size { columns, rows });
            painted(&mut emulator);
            let mut overlay = with_banner(false);
            overlay.draw(&emulator, SMALL, &mut Vec::new());
            overlay.lift(&emulator, &mut Vec::new());
            emulator.shrink();
        }
        emulator.feed(b"\x18\x1bcok", &mut effects);
        prop_assert_eq!(&emulator.screen().rows[0], "ok");
    }
}

#[test]
fn rows_come_back_after_narrowing_and_widening() {
    let (mut emulator, _) = fed("old\r\n111111111\r\n222222222\r\n333333333\r\n444444444\r\n");
    let before = emulator.screen().rows;
    [Size { columns: 4, rows: 3 }, SMALL].into_iter().for_each(|size| emulator.resize(size));
    assert_eq!(emulator.screen().rows, before);
}

#[test]
fn columns_are_counted_as_a_terminal_counts_them() {
    let (emulator, _) = fed("👩\u{200d}💻 কা ab\x1b[9G|");
    assert_eq!(emulator.screen().rows[0], "👩\u{200d}💻 কা ab|");
}

#[test]
fn a_row_that_the_desk_takes_for_wider_is_not_written_over() {
    let (mut original, _) = fed("👩\u{200d}💻 123456789\r\nnext");
    let unjoined = String::from_utf8(painted(&mut original)).unwrap().replace('\u{200d}', "");
    assert_eq!(lines_on_a_desk(SMALL, (unjoined + "!").as_bytes()), "👩💻 123456789\nnext!");
}

#[test]
fn a_banner_covers_no_text_of_a_dialog() {
    let spot = |screen: &str, spares_text| fed(screen).0.spot_for_banner(5, 12, spares_text).map(|spot| spot.row);
    assert_eq!(spot("Run it?\r\n1. Yes", true), Some(4));
    assert_eq!(spot("Run it?\r\n───\r\n1. Yes\r\n2. No\r\n>", true), Some(1));
    assert_eq!(spot("Run it?\r\nrm -r\r\n1. Yes\r\n2. No\r\n>", true), None);
    assert_eq!(spot("1\r\n2\r\n3\r\n4\r\n$", false), Some(3));
}

#[test]
fn queries_get_one_reply_and_never_reach_a_desk() {
    let (_, effects) = fed("a\x1b]7501;?\x1b\\\x1b[c\x1b[6n\x1b[>5u\x1b[?u\x1b]11;?\x07\x1b]52;c;?\x07\x1b[?2026$pb");
    let replies = "\x1b]7501;?\x1b\\\x1b[?62;22c\x1b[1;2R\x1b[?5u\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[?2026;2$y";
    assert_eq!(String::from_utf8_lossy(&effects.replies), replies);
    assert_eq!(effects.output, b"a\x1b[>5ub");
}

#[test]
fn history_keeps_styles_wide_characters_and_soft_wraps() {
    let (mut original, _) = fed(format!("\x1b[31m世界 and a long tail\x1b[0m\r\n{}", "x\r\n".repeat(9)));
    let paint = painted(&mut original);
    assert!(String::from_utf8_lossy(&paint).contains("\x1b[31m世界 and a l\x1b[39m\x1b[31mong tail"));
    let mut desk = Emulator::logging();
    desk.resize(SMALL);
    desk.feed(&paint, &mut Effects::default());
    assert_eq!(desk.into_log(), format!("世界 and a long tail\n{}", "x\n".repeat(9)));
}

#[test]
fn history_is_bounded_and_can_be_cleared() {
    let (mut emulator, mut effects) = fed((0..12_000).map(|n| format!("line {n}\r\n")).collect::<String>());
    let paint = String::from_utf8(painted(&mut emulator)).unwrap();
    assert!(paint.contains("line 2500\r") && !paint.contains("line 1500\r"));
    emulator.feed(b"\x1b[3J", &mut effects);
    assert!(!String::from_utf8(painted(&mut emulator)).unwrap().contains("line 2500\r"));
}

#[test]
fn floods_of_state_take_no_lasting_memory() {
    let endless_title = format!("\x1b]0;{}\x07", "t".repeat(5 << 20));
    let (emulator, _) = fed(format!("{}{endless_title}e{}", "\x1b[>1u".repeat(5000), "\u{301}".repeat(200_000)));
    assert_eq!(emulator.title, None);
    assert!(emulator.row(0)[0].zerowidth().unwrap_or_default().len() < CHECK_MARKS_AFTER_BYTES);
}

#[test]
fn a_log_holds_back_no_endless_line() {
    let mut emulator = Emulator::logging();
    emulator.feed(&vec![b'x'; 1100 << 10], &mut Effects::default());
    assert_eq!(
        (emulator.take_log() + &emulator.into_log()).lines().map(str::len).collect::<Vec<_>>(),
        [1_121_640, 4760]
    );
}
