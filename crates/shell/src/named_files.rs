//! The files that a script names to the everyday file programs, or redirects to and from.

use crate::{
    Destination,
    destinations::destination,
    script::{Call, Script},
    syntax::{Direction, Word},
};

const FILE_PROGRAMS: &str = "ls find fd mkdir touch rm rmdir unlink shred truncate mv cp ln install tee chmod chown cat \
    head tail tac sort uniq wc cut paste column file stat du tree diff cmp comm strings hexdump od base64 nl md5sum \
    sha1sum sha256sum shasum";
/// The first operand of these is a pattern or a program, unless a flag gives that.
const PATTERN_PROGRAMS: &str = "grep egrep fgrep rg sed awk jq";
const PATTERN_FLAGS: &str = "-e -f --regexp --expression --file --from-file --files";

impl Script {
    pub fn named_files(&self) -> impl Iterator<Item = Destination> {
        // A wildcard stays within the folders that its text shows.
        let named = |word: &Word| destination(&Word { glob: false, ..word.clone() }, &word.text);
        self.calls.iter().flat_map(files_of).filter(|word| word.text != "/dev/null").map(named)
    }
}

fn files_of(call: &Call) -> Vec<&Word> {
    let mut files: Vec<_> = call.written_files().chain(call.targets(Direction::Read)).collect();
    let arguments = &call.arguments;
    if call.is(FILE_PROGRAMS) || call.program == "git" && arguments.has("--no-index") {
        files.extend(arguments.operands.iter().chain(arguments.flags.iter().filter_map(|flag| flag.value.as_ref())));
    } else if call.is(PATTERN_PROGRAMS) {
        files.extend(arguments.operands.iter().skip(usize::from(!arguments.has(PATTERN_FLAGS))));
        files.extend(arguments.values("-f --file --from-file"));
    }
    files
}
