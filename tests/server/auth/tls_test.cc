// TLS between the program and a server, with certificates made here.

#include "server/auth/tls.h"

#include "absl/strings/str_replace.h"
#include "tests/support/certificates.h"
#include "tests/support/served.h"

namespace kernelgate {
namespace {

class TlsTest : public ServedTest {
 protected:
  void Save(const std::string& certificates, const std::string& key) {
    ASSERT_OK(WriteFile(options_.tls_certificate = PathOf("cert.pem"), certificates));
    ASSERT_OK(WriteFile(options_.tls_key = PathOf("key.pem"), key));
    ASSERT_OK(WriteFile(PathOf("root.pem"), root_.Pem()));
  }

  const Identity root_{"root", nullptr};
  const Identity own_{"server", &root_};
};

TEST_F(TlsTest, OnlyAClientThatTrustsTheServerGetsThrough) {
  Save(own_.Pem(), own_.Key());
  ASSERT_OK(WriteFile(PathOf("other.pem"), Identity("other", nullptr).Pem()));
  Serve();
  const std::string tasks = "$K tasks" + remote_;
  EXPECT_TRUE(Exits(0, tasks + " --tls-ca root.pem"));
  EXPECT_THAT(out_, testing::HasSubstr("rmsnorm"));
  EXPECT_TRUE(Exits(0, "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=root.pem " + tasks + " --tls"));
  EXPECT_TRUE(Exits(3, tasks, "add --tls"));
  EXPECT_TRUE(Exits(3, tasks + " --tls-ca other.pem", "--tls-ca or the system trusts"));
  EXPECT_TRUE(Exits(2, tasks + " --tls-ca key.pem", "key.pem holds no certificate"));
  EXPECT_TRUE(Exits(2, "$K tasks --tls", "requires --server"));
}

TEST_F(TlsTest, ACertificateForAnotherHostIsRefused) {
  const Identity elsewhere("server", &root_, "127.0.0.2");
  Save(elsewhere.Pem(), elsewhere.Key());
  Serve();
  EXPECT_TRUE(Exits(3, "$K tasks --tls-ca root.pem" + remote_, "a certificate for that host"));
}

TEST_F(TlsTest, CarriesTokensBeyondLoopbackWithAChainSavedOnWindows) {
  const auto windows = [](const std::string& text) {
    return "\xef\xbb\xbf" + absl::StrReplaceAll(text, {{"\n", "\r\n"}});
  };
  const Identity middle("middle", &root_);
  const Identity leaf("server", &middle, "0.0.0.0");
  Save(windows(leaf.Pem()) + windows(middle.Pem()), windows(leaf.Key()));
  ASSERT_OK(WriteFile(PathOf("root.pem"), windows(root_.Pem())));
  MakeToken("boss", {"admin"});
  options_.listen = "0.0.0.0:0";
  options_.refuse_open_network = true;
  Serve();
  const std::string list = "$K token list --tls-ca root.pem" + remote_;
  EXPECT_TRUE(Exits(0, list + " --token-file boss"));
  EXPECT_TRUE(Exits(3, list, "needs a token"));
}

TEST_F(TlsTest, SaysWhatIsWrongWithAFile) {
  const Identity expired("server", &root_, "127.0.0.1", -60);
  const Identity weak("server", &root_, "127.0.0.1", 3600, EVP_RSA_gen(1024));
  const std::string pem = own_.Pem();
  const std::string key = own_.Key();
  const std::tuple<std::string, std::string, const char*> mistakes[] = {
      {"", key, "cert.pem is not a PEM file"},
      {own_.Der(), key, "cert.pem is not a PEM file"},
      {key, pem, "cert.pem holds no certificate"},
      {pem + root_.Pem().substr(0, 200), key, "cert.pem has a damaged PEM block"},
      {expired.Pem(), expired.Key(), "cert.pem has expired"},
      {pem, pem, "key.pem holds no private key"},
      {pem, key.substr(0, 100), "key.pem has a damaged private key"},
      {pem, own_.Key(EVP_aes_128_cbc()), "key.pem has a passphrase"},
      {pem, root_.Key(), "key.pem is not the key of the first certificate"},
      {root_.Pem() + pem, key, "key.pem is not the key of the first certificate"},
      {weak.Pem(), weak.Key(), "key.pem holds a key that is too short"}};
  for (const auto& [certificates, secret, words] : mistakes) {
    Save(certificates, secret);
    EXPECT_THAT(Server::Start(options_).status().ToString(),
                testing::AllOf(testing::StartsWith("INVALID_ARGUMENT"), testing::HasSubstr(words)));
  }
  Save(key + pem, "");
  EXPECT_OK(ReadServerCredentials(PathOf("cert.pem"), PathOf("cert.pem")).status());

  const std::string serve = "$K serve --listen 127.0.0.1:0 --db a.db --tls-cert cert.pem";
  EXPECT_TRUE(Exits(2, serve, "needs both --tls-cert and --tls-key"));
  EXPECT_TRUE(Exits(2, serve + " --tls-key gone.pem", "cannot read gone.pem"));
  EXPECT_FALSE(Exists(options_.database));
}

}  // namespace
}  // namespace kernelgate
