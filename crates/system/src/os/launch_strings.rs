//! A process's arguments and environment, as macOS lays them out for `KERN_PROCARGS2`.

#[derive(Debug, PartialEq)]
pub struct LaunchStrings {
    pub arguments: Vec<String>,
    pub environment: Vec<String>,
}

impl LaunchStrings {
    /// Reads a count, the program's path, padding, that many arguments and then the environment, each ended by a zero.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (count, strings) = bytes.split_first_chunk()?;
        let strings = strings.split(|byte| *byte == 0).skip(1).skip_while(|string| string.is_empty());
        let mut strings = strings.map(|string| String::from_utf8_lossy(string).into_owned());
        let arguments = strings.by_ref().take(u32::from_ne_bytes(*count) as usize).collect();
        // The kernel's own strings follow an empty one.
        Some(Self { arguments, environment: strings.take_while(|entry| !entry.is_empty()).collect() })
    }
}

#[test]
fn arguments_stay_apart_from_each_other_and_from_the_environment() {
    let parse = |count: u32, strings: &str| LaunchStrings::parse(&[&count.to_ne_bytes(), strings.as_bytes()].concat());
    let read = parse(4, "/opt/my bin/sayso\0\0\0\0sayso\0daemon\0\0A=b c\0HOME=/h\0\0\0ptr_munge=\0").unwrap();
    assert_eq!(read.arguments, ["sayso", "daemon", "", "A=b c"]);
    assert_eq!(read.environment, ["HOME=/h"]);
    assert!(parse(2, "/bin/sleep\0\0sleep\x00600\0").unwrap().environment.is_empty());
    assert_eq!(LaunchStrings::parse(b"ab"), None);
}
