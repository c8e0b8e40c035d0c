//! Random names and secrets.

/// Gives this many random bytes as hexadecimal.
pub fn random_hex(bytes: usize) -> anyhow::Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("the system gave no random numbers: {error}"))?;
    Ok(hex::encode(random))
}

/// Gives a UUID of version 4, which is the form that agents want for a conversation's id.
pub fn random_uuid() -> String {
    let hex = random_hex(16).expect("every supported system has random numbers");
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

#[test]
fn a_uuid_has_its_groups_its_version_and_its_variant() {
    let uuid = random_uuid();
    assert_eq!(uuid.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
    assert!((&uuid[14..15], &uuid[19..20]) == ("4", "8") && uuid != random_uuid());
}
