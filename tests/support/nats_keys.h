// The keys and signed claims of a NATS broker's operator, accounts and users, made for one test.

#ifndef KERNELGATE_TESTS_SUPPORT_NATS_KEYS_H_
#define KERNELGATE_TESTS_SUPPORT_NATS_KEYS_H_

#include <openssl/evp.h>

#include <bitset>
#include <memory>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "tests/support/support.h"

namespace kernelgate {

class NatsKey {
 public:
  // A key's text starts with the letter of its role: O, A or U.
  explicit NatsKey(char role) : role_(role) {}

  std::string Public() const { return Spell({role_}, 8, EVP_PKEY_get_raw_public_key); }
  std::string Seed() const { return Spell({'S', role_}, 16, EVP_PKEY_get_raw_private_key); }

  // A JWT about `subject`. `claims` are members of a JSON object.
  std::string Vouch(const NatsKey& subject, const std::string& claims) const {
    const std::string text =
        absl::StrCat(absl::WebSafeBase64Escape(R"({"typ":"JWT","alg":"ed25519-nkey"})"), ".",
                     absl::WebSafeBase64Escape(
                         absl::StrCat(R"({"iss":")", Public(), R"(","sub":")", subject.Public(),
                                      R"(","nats":{"version":2,)", claims, "}}")));
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> signer(EVP_MD_CTX_new(),
                                                                         EVP_MD_CTX_free);
    std::string signature(64, '\0');
    size_t size = signature.size();
    EXPECT_EQ(EVP_DigestSignInit(signer.get(), nullptr, nullptr, nullptr, key_.get()), 1);
    EXPECT_EQ(
        EVP_DigestSign(signer.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                       reinterpret_cast<const unsigned char*>(text.data()), text.size()),
        1);
    return absl::StrCat(text, ".", absl::WebSafeBase64Escape(signature));
  }

 private:
  // Base 32 of the letters padded to `head_bits`, the key, and their CRC-16 with its low byte
  // first.
  std::string Spell(const std::string& letters, size_t head_bits,
                    int (*read)(const EVP_PKEY*, unsigned char*, size_t*)) const {
    std::string bits;
    for (const char letter : letters) bits += std::bitset<5>(letter - 'A').to_string();
    bits.resize(head_bits, '0');
    unsigned char bytes[32];
    size_t size = sizeof bytes;
    EXPECT_EQ(read(key_.get(), bytes, &size), 1);
    for (const unsigned char byte : bytes) bits += std::bitset<8>(byte).to_string();
    uint16_t crc = 0;
    for (const char bit : bits) crc = (crc << 1) ^ ((crc >> 15) != bit - '0' ? 0x1021 : 0);
    bits += std::bitset<8>(crc).to_string() + std::bitset<8>(crc >> 8).to_string();
    bits.resize((bits.size() + 4) / 5 * 5, '0');
    std::string text;
    for (size_t at = 0; at < bits.size(); at += 5) {
      text += "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[std::bitset<5>(bits, at, 5).to_ulong()];
    }
    return text;
  }

  const char role_;
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key_{
      EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free};
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_NATS_KEYS_H_
