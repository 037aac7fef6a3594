#include "cmd/collect/bank_log.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

namespace cudatap {
namespace {

class BankLog : public ::testing::Test {
 protected:
  ~BankLog() override {
    for (const char* name : {"/banks", "/draft", "/run"}) unlink((folder_ + name).c_str());
    rmdir(folder_.c_str());
  }

  static std::string new_folder() {
    std::string path = ::testing::TempDir() + "bank-log-XXXXXX";
    if (mkdtemp(path.data()) == nullptr) throw SystemError("cannot create " + path);
    return path;
  }

  // The run's records, of so many launches.
  std::string records(uint64_t launches) {
    end_.launches = launches;
    decoder_.add_to(end_);
    writer_.finish(end_, folder_ + "/run");
    const std::string text = read_file(folder_ + "/run");
    const size_t start = text.find("[\n") + 2;
    return text.substr(start, text.find("\n],") - start);
  }

  const std::string folder_ = new_folder();
  BankLogWriter log_{folder_};
  File file_{folder_ + "/banks", O_RDWR};
  RunWriter writer_{folder_ + "/draft", "{}", UINT64_MAX};
  RunInProgress run_{writer_, 0};
  BankLogDecoder decoder_{run_, folder_};
  run::End end_;
  const std::vector<BankPiece> pieces_ = {{0, 0, as_bytes("ab")}, {3, 8, as_bytes("ab")}};
};

TEST_F(BankLog, EqualValuesAndCausesAreStatedOnce) {
  log_.add(7, pieces_);
  log_.add_obstacle("k", "it is odd");
  log_.add_obstacle("k", "it is odd");
  log_.add(7, std::span(pieces_).last(1));
  decoder_.decode(SIZE_MAX);
  EXPECT_EQ(records(1), R"({"type":"constants","id":0,"bytes":"6162"},
{"type":"measured_banks","launch":7,"parts":[{"bank":0,"offset":0,"constants":0},{"bank":3,"offset":8,"constants":0}]},
{"type":"unmeasured","name":"k","why":"it is odd"},
{"type":"measured_banks","launch":7,"parts":[{"bank":3,"offset":8,"constants":0}]})");
  EXPECT_TRUE(end_.notes.empty());
}

TEST_F(BankLog, AnEntryCountsOnlyOnceItIsWhole) {
  log_.add(0, pieces_);
  log_.add(1, pieces_);
  log_.add(2, pieces_);
  const std::string cut = read_file(file_.path()).substr(0, file_.size() - 1);
  file_.truncate(0);
  for (size_t size = 1; size <= cut.size(); ++size) {
    file_.write_at(0, as_bytes(cut).first(size));
    decoder_.decode(SIZE_MAX);
  }
  const std::string text = records(3);
  EXPECT_NE(text.find(R"("launch":1)"), std::string::npos);
  EXPECT_EQ(text.find(R"("launch":2)"), std::string::npos);
  ASSERT_EQ(end_.notes.size(), 1U);
  EXPECT_TRUE(end_.notes[0].starts_with("the banks of 1 launch "));
}

TEST_F(BankLog, DamageIsToldOnce) {
  log_.add(0, pieces_);
  file_.write_at(sizeof(uint64_t), as_bytes("junk"));
  EXPECT_THROW(decoder_.decode(SIZE_MAX), Error);
  EXPECT_NO_THROW(decoder_.decode(SIZE_MAX));
}

}  // namespace
}  // namespace cudatap
