// TLS between the program and a server, with certificates made here.

#include "server/tls.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "absl/strings/str_replace.h"
#include "tests/served.h"

namespace kernelgate {
namespace {

template <typename Write>
std::string WrittenBy(Write write) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> memory(BIO_new(BIO_s_mem()), BIO_free);
  EXPECT_EQ(write(memory.get()), 1);
  char* bytes = nullptr;
  const size_t size = BIO_get_mem_data(memory.get(), &bytes);
  return {bytes, size};
}

// A key and its certificate, which is for one IP address and signs itself if there is no issuer.
class Identity {
 public:
  Identity(const char* name, const Identity* issuer, const std::string& address = "127.0.0.1",
           int valid_seconds = 3600, EVP_PKEY* key = EVP_EC_gen("P-256"))
      : key_(key, EVP_PKEY_free) {
    X509* const own = certificate_.get();
    if (issuer == nullptr) issuer = this;
    X509_set_version(own, X509_VERSION_3);
    X509_gmtime_adj(X509_getm_notBefore(own), -7200);
    X509_gmtime_adj(X509_getm_notAfter(own), valid_seconds);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(own), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(name), -1, -1, 0);
    X509_set_issuer_name(own, X509_get_subject_name(issuer->certificate_.get()));
    X509_set_pubkey(own, key);
    Extend(NID_basic_constraints, "CA:TRUE");
    Extend(NID_subject_alt_name, "IP:" + address);
    EXPECT_GT(X509_sign(own, issuer->key_.get(), EVP_sha256()), 0);
  }

  std::string Pem() const {
    return WrittenBy([&](BIO* to) { return PEM_write_bio_X509(to, certificate_.get()); });
  }
  std::string Der() const {
    return WrittenBy([&](BIO* to) { return i2d_X509_bio(to, certificate_.get()); });
  }
  std::string Key(const EVP_CIPHER* cipher = nullptr) const {
    return WrittenBy([&](BIO* to) {
      return PEM_write_bio_PKCS8PrivateKey(to, key_.get(), cipher, "secret", 6, nullptr, nullptr);
    });
  }

 private:
  void Extend(int kind, const std::string& value) {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str());
    X509_add_ext(certificate_.get(), extension, -1);
    X509_EXTENSION_free(extension);
  }

  std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key_;
  std::unique_ptr<X509, decltype(&X509_free)> certificate_{X509_new(), X509_free};
};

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
