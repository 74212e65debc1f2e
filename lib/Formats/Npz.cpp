#include "Diagnosis.h"
#include "Zip.h"

#include "tilec/Support/Text.h"

#include <set>

namespace tilec {

constexpr std::string_view npySuffix = ".npy";

/// Folders, and what macOS adds to the archives that it makes.
static bool isClutter(const ZipMember &member) {
  return member.name.ends_with('/') || member.name.starts_with("__MACOSX/") ||
         member.name.ends_with(".DS_Store");
}

static std::vector<ZipMember> listArrays(ByteSpan file) {
  if (!looksLikeZip(file))
    refuseFormat(file, "an .npz file");
  std::vector<ZipMember> members = listZip(file);
  std::erase_if(members, isClutter);
  std::set<std::string_view> seen;
  for (const ZipMember &member : members) {
    if (member.name.ends_with(".pkl"))
      fail("this is a PyTorch checkpoint, not an .npz file\n"
           "  note: save the tensors with safetensors.torch.save_file or numpy.savez");
    if (!member.name.ends_with(npySuffix) || member.name == npySuffix)
      fail("the archive holds {}, and an .npz file holds only named .npy files",
           quote(member.name));
    if (!seen.insert(member.name).second)
      fail("the archive holds {} twice", quote(member.name));
  }
  return members;
}

static StoredTensor readArray(const ZipMember &member, std::shared_ptr<const void> owner) {
  EncodedTensor encoded = parseNpy(unpack(member, owner), printable(member.name));
  encoded.name = member.name.substr(0, member.name.size() - npySuffix.size());
  return decode(encoded, owner);
}

std::vector<StoredTensor> parseNpz(ByteSpan file, std::string_view fileName,
                                   const std::shared_ptr<const void> &owner) {
  return inFile(fileName, [&] {
    std::vector<StoredTensor> tensors;
    for (const ZipMember &member : listArrays(file))
      tensors.push_back(readArray(member, owner));
    return tensors;
  });
}

} // namespace tilec
