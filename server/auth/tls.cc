#include "server/auth/tls.h"

#include <grpcpp/security/server_credentials.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/encoding.h"
#include "base/files.h"
#include "base/status_macros.h"

namespace kernelgate {
namespace {

constexpr size_t kMaxPemBytes = 4 << 20;
// RSA of 2048 bits. OpenSSL's default level refuses less.
constexpr int kMinSecurityBits = 112;

using PemStream = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using PrivateKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

absl::Status BadPemFile(const std::filesystem::path& file, absl::string_view what) {
  ERR_clear_error();
  return absl::InvalidArgumentError(absl::StrCat(file.string(), " ", what));
}

absl::StatusOr<std::string> ReadPem(const std::filesystem::path& file) {
  const absl::StatusOr<std::string> bytes = ReadFile(file, kMaxPemBytes + 1);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  if (bytes->size() > kMaxPemBytes) return BadPemFile(file, "is too large for a PEM file");
  KG_ASSIGN_OR_RETURN(const std::string text, DecodeText(*bytes, file.string()));
  if (!absl::StrContains(text, "-----BEGIN ")) {
    return BadPemFile(file, "is not a PEM file; `openssl` converts DER and PKCS #12 to that");
  }
  // Joining files leaves byte-order marks inside, and OpenSSL would skip the blocks after them.
  return absl::StrReplaceAll(text, {{"\xef\xbb\xbf", ""}});
}

// Without it, OpenSSL would ask on the terminal.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

PemStream StreamOf(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

absl::StatusOr<Certificate> FirstCertificate(const std::string& pem,
                                             const std::filesystem::path& file) {
  const PemStream stream = StreamOf(pem);
  std::vector<Certificate> all;
  ERR_clear_error();
  while (X509* next = PEM_read_bio_X509_AUX(stream.get(), nullptr, NoPassphrase, nullptr)) {
    all.emplace_back(next, X509_free);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return BadPemFile(file, "has a damaged PEM block");
  }
  if (all.empty()) return BadPemFile(file, "holds no certificate");
  ERR_clear_error();
  return std::move(all.front());
}

absl::StatusOr<PrivateKey> ParseKey(const std::string& pem, const std::filesystem::path& file) {
  PrivateKey key(PEM_read_bio_PrivateKey(StreamOf(pem).get(), nullptr, NoPassphrase, nullptr),
                 EVP_PKEY_free);
  if (key == nullptr) {
    return BadPemFile(file, absl::StrContains(pem, "ENCRYPTED")
                                ? "has a passphrase; `openssl pkey` writes the key without one"
                            : absl::StrContains(pem, "PRIVATE KEY") ? "has a damaged private key"
                                                                    : "holds no private key");
  }
  if (EVP_PKEY_security_bits(key.get()) < kMinSecurityBits) {
    return BadPemFile(file, "holds a key that is too short; RSA needs 2048 bits");
  }
  return key;
}

}  // namespace

absl::StatusOr<std::string> ReadTrustedCertificates(const std::filesystem::path& file) {
  KG_ASSIGN_OR_RETURN(std::string pem, ReadPem(file));
  KG_RETURN_IF_ERROR(FirstCertificate(pem, file).status());
  return pem;
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ReadServerCredentials(
    const std::filesystem::path& certificates, const std::filesystem::path& key) {
  if (certificates.empty() || key.empty()) {
    return absl::InvalidArgumentError("TLS needs both --tls-cert and --tls-key");
  }
  KG_ASSIGN_OR_RETURN(const std::string chain_pem, ReadPem(certificates));
  KG_ASSIGN_OR_RETURN(const Certificate own, FirstCertificate(chain_pem, certificates));
  KG_ASSIGN_OR_RETURN(const std::string key_pem, ReadPem(key));
  KG_ASSIGN_OR_RETURN(const PrivateKey parsed, ParseKey(key_pem, key));
  if (X509_check_private_key(own.get(), parsed.get()) != 1) {
    return BadPemFile(key, "is not the key of the first certificate in " + certificates.string());
  }
  if (X509_cmp_current_time(X509_get0_notAfter(own.get())) < 0) {
    return BadPemFile(certificates, "has expired");
  }
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({key_pem, chain_pem});
  return grpc::SslServerCredentials(options);
}

}  // namespace kernelgate
