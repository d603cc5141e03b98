import com.google.protobuf.Message;
import java.util.function.Function;
import nexmark.Auction;
import nexmark.AuctionPrice;
import nexmark.Bid;

/** The referee, with Nexmark's queries as its workloads. bench/nexmark/README.md states each. */
public final class NexmarkReferee {
  public static void main(String[] arguments) throws Exception {
    Referee.judge(arguments, NexmarkReferee::model);
  }

  private static Query model(String name) {
    return switch (name) {
      case "q0" -> eachBid(2_500_000, bid -> bid);
      case "q1" -> eachBid(2_500_000, bid -> bid.toBuilder().setPrice(bid.getPrice() * 908 / 1000).build());
      case "q2" -> eachBid(4_000_000, NexmarkReferee::selected);
      case "q3" -> new JoinModels.LocalItems(4_000_000);
      case "q4" -> new SaleModel(3_000_000, Auction::getCategory, Integer.MAX_VALUE);
      case "q5" -> new WindowModels.HotItems(2_000_000);
      case "q6" -> new SaleModel(3_000_000, Auction::getSeller, 10);
      case "q7" -> new WindowModels.HighestBids(4_000_000);
      case "q8" -> new JoinModels.NewSellers(3_000_000);
      case "q11" -> new WindowModels.BidderSessions(1_500_000);
      default -> throw new IllegalArgumentException("no query is named " + name);
    };
  }

  /** The function gives a bid's result, or null for none. */
  private static Query eachBid(int events, Function<Bid, Message> function) {
    return new Query(events) {
      @Override
      void see(Bid bid) {
        Message result = function.apply(bid);
        if (result != null)
          expect(bid.getAuction(), result, bid.getTime());
      }
    };
  }

  private static Message selected(Bid bid) {
    if (bid.getAuction() % 123 != 0)
      return null;
    return AuctionPrice.newBuilder().setAuction(bid.getAuction()).setPrice(bid.getPrice()).build();
  }
}
