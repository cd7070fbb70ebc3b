// Keys and certificates, made for one test.

#ifndef KERNELGATE_TESTS_SUPPORT_CERTIFICATES_H_
#define KERNELGATE_TESTS_SUPPORT_CERTIFICATES_H_

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>

#include "tests/support/support.h"

namespace kernelgate {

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

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_CERTIFICATES_H_
