//! Masking. Every secret here is made up.

use sayso_shell::{Script, mask_secrets};

#[test]
fn secrets_are_masked_and_their_surroundings_kept() {
    for text in [
        "export GH_TOKEN=@; ls",
        "AWS_SECRET_ACCESS_KEY='@' aws s3 ls",
        "PGPASSWORD=\"@\" psql",
        "tool --api-key @ --verbose",
        "tool --password=@",
        "curl -H 'Authorization: Bearer @' example.invalid",
        "curl -H \"X-Api-Key: @\" example.invalid",
        "curl -u me:@ example.invalid",
        "curl 'https://example.invalid/?access_token=@&page=2'",
        "mysql -u root -p@ db",
        "{\"clientSecret\": \"@\", \"name\": \"x\"}",
        "db_password = '@'",
    ] {
        assert_eq!(mask_secrets(&text.replace('@', "hunter2")), text.replace('@', "[masked]"));
    }
    assert_eq!(
        mask_secrets("git clone https://me:p@ss@example.invalid/x"),
        "git clone https://me:[masked]@example.invalid/x"
    );
    assert_eq!(mask_secrets(r#"PASSWORD="a\"b$1c" x"#), "PASSWORD=\"[masked]\" x");
    assert_eq!(mask_secrets("curl -b 'sid=a; b=c' x"), "curl -b '[masked]' x");
    assert_eq!(mask_secrets("PASSWORD=pa$$word x"), "PASSWORD=[masked] x");
}

/// One a line, with `§` where the secret stands.
const COMMANDS: &str = r#"redis-cli -h cache -a § flushall
mariadb-dump -uroot -p§ shop
7z a -p§ all.7z .
sshpass -p § ssh -p 22 box
mongosh -u me -p '§' shop
az login -u me -p §
unzip -P § all.zip
ssh-keygen -t ed25519 -N '§' -f id
ldapsearch -x -D cn=admin -w § uid=me
ldappasswd -s § uid=me
security add-generic-password -s shop -w §
openssl enc -aes-256-cbc -k § -in a
openssl pkcs12 -passin pass:§ -in a
snmpwalk -v2c -c § box
doctl auth init -t §
xfreerdp /u:me /p:§ /v:box
keytool -list -storepass §
smbclient //box/share -U me%§
curl -sSu me:§ example.invalid
curl -H 'Authorization: ApiKey §' example.invalid
curl 'https://example.invalid/blob?sv=1&sig=§'
curl -d hi https://hooks.slack.com/services/§
sqlplus scott/§@db
htpasswd -bc users me §
vault login §
gh secret set NPM -b"§"
restic --password-command 'echo §' snapshots
bundle config gems.example.invalid me:§
composer config http-basic.example.invalid me §
mysql -e "SET PASSWORD FOR me = '§'"
python -c "user.set_password('§')"
snyk auth §
twine upload -u me -p § dist/a
dotnet nuget push a.nupkg -k §
consul kv put app/db/password §
aws configure set aws_secret_access_key §
npm config set //example.invalid/:_authToken §
gh secret set DEPLOY --body § --repo acme/shop
aws ssm put-parameter --name /db --value "§"
kubectl create secret generic db --from-literal=a=§ --from-literal=b=§
fly secrets set A=§ B='§' --app shop
doppler secrets set STRIPE §
echo § | docker login -u me --password-stdin
printf '%s' "§" | wrangler secret put STRIPE
echo '§' | sudo -S make install
echo § > ~/.vault-token
gh auth login --with-token <<< "§"
psql -c "ALTER USER me PASSWORD '§'"
mysql -e "CREATE USER me IDENTIFIED BY '§'"
redis-cli ACL SETUSER me on '>§'
requirepass §
machine example.invalid login me password §
migrate -database 'me:§@tcp(db)/shop'
<password>§</password>"#;

#[test]
fn a_secret_is_known_by_the_command_that_takes_it() {
    let over_lines = [
        "gh secret set DEPLOY <<'EOF'\n§\n§\nEOF\nmake",
        "cat <<end | docker login --password-stdin\n§\nend\nmake",
        "redis-cli \\\n  -a § ping",
        "- name: DB_PASSWORD\n  value: §",
    ];
    let is_wrong = |text: &&str| mask_secrets(&text.replace('§', "hunter2")) != text.replace('§', "[masked]");
    let wrong = COMMANDS.lines().chain(over_lines).filter(is_wrong);
    assert_eq!(wrong.map(|text| mask_secrets(&text.replace('§', "hunter2"))).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_programs_name_is_given_without_any_argument() {
    for (command, names) in [
        ("cd api && TOKEN=a /usr/bin/redis-cli -a b ping | tee log | tee more", "cd redis-cli tee"),
        ("bash -c 'gh secret set A --body b'", "gh"),
        ("docker login --password-stdin <<EOF\nhunter2\nEOF", "docker"),
        ("$TOOL hunter2", ""),
    ] {
        assert_eq!(Script::parse(command).program_names().join(" "), names, "{command}");
    }
}

#[test]
fn well_known_shapes_are_masked_anywhere() {
    let tail = "A1B2C3D4E5F6G7H8";
    for token in
        [format!("ghp_{tail}"), format!("sk-ant-{tail}"), format!("AKIA{tail}"), format!("eyJ{tail}.{tail}.{tail}")]
    {
        assert_eq!(mask_secrets(&format!("echo {token} é")), "echo [masked] é");
    }
}

#[test]
fn a_private_key_is_masked_even_when_cut_off() {
    let block =
        format!("-----BEGIN RSA {0}-----\n{1}\n{1}\nZm9v\n-----END RSA {0}-----", "PRIVATE KEY", "QUJD".repeat(16));
    for text in [&block[..], &block[..120], &block.replace('\n', "\\n")] {
        let masked = mask_secrets(text);
        assert!(!masked.contains("QUJD") && !masked.contains("Zm9v"), "{masked}");
    }
}

#[test]
fn ordinary_text_and_commands_are_never_hidden() {
    for text in [
        "cargo test tokenizer --keyword x monkey=1",
        "git log --author=me",
        "TOKEN=$(rm -rf x) make",
        "TOKEN=\"$(rm -rf x)\" make",
        "TOKEN=$OTHER make",
        "TOKEN= rm -rf x",
        "echo '-----BEGIN PRIVATE KEY-----'; rm -rf x; echo '-----END PRIVATE KEY-----'",
        "echo 'TOKEN='; rm -rf x; echo ''",
        "docker login --password-stdin example.invalid",
        "mkdir -p a; ssh -p 22 box ls -a b; docker run -p 80:80 -u 1:1 redis",
        "redis-cli ping; ls -a b",
        "gh pr create --body words; gh secret list",
        "echo done | tee log; cat /etc/passwd",
        "echo $TOKEN | docker login --password-stdin",
        "gh secret set A <<EOF\n$(rm -rf x)\nEOF",
        "git config user.name me; set -e",
    ] {
        assert_eq!(mask_secrets(text), text);
    }
}

#[test]
fn a_command_under_a_mask_is_noticed() {
    for (command, hidden) in [
        ("bash -c TOKEN='a; make'", true),
        ("eval TOKEN='a > file'", true),
        ("echo -----BEGIN PRIVATE KEY-----\n/usr/sbin/shutdown", true),
        ("TOKEN='a; b' make", false),
        ("bash -c 'curl -u me:hunter2 example.invalid'", false),
    ] {
        assert_eq!(Script::parse(command).masking_hides_a_command(), hidden, "{command}");
    }
}
