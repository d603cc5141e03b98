import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import nexmark.Auction;
import nexmark.LocalItem;
import nexmark.NewSeller;
import nexmark.Person;

/** The models of queries 3 and 8. */
final class JoinModels {
  /** Pairs each auction with its seller, whichever comes first. */
  private abstract static class Sellers extends Query {
    private final Map<Long, Person> people = new HashMap<>();
    private final Map<Long, List<Auction>> early = new HashMap<>();

    Sellers(int events) {
      super(events);
    }

    abstract void pair(Person seller, Auction auction, long laterTime);

    @Override
    void see(Person person) {
      people.put(person.getId(), person);
      for (Auction auction : early.getOrDefault(person.getId(), List.of()))
        pair(person, auction, person.getTime());
    }

    @Override
    void see(Auction auction) {
      Person seller = people.get(auction.getSeller());
      if (seller == null)
        early.computeIfAbsent(auction.getSeller(), id -> new ArrayList<>()).add(auction);
      else
        pair(seller, auction, auction.getTime());
    }
  }

  static final class LocalItems extends Sellers {
    private static final Set<String> LOCAL = Set.of("OR", "ID", "CA");

    LocalItems(int events) {
      super(events);
    }

    @Override
    void pair(Person seller, Auction auction, long laterTime) {
      if (auction.getCategory() != 10 || !LOCAL.contains(seller.getState())
          || Math.abs(auction.getTime() - seller.getTime()) > 3_600_000)
        return;
      var item = LocalItem.newBuilder().setAuction(auction.getId()).setName(seller.getName());
      expect(seller.getId(), item.setCity(seller.getCity()).setState(seller.getState()).build(), laterTime);
    }
  }

  static final class NewSellers extends Sellers {
    NewSellers(int events) {
      super(events);
    }

    @Override
    void pair(Person seller, Auction auction, long laterTime) {
      long window = windowOf(seller.getTime());
      if (windowOf(auction.getTime()) != window)
        return;
      var result = NewSeller.newBuilder().setName(seller.getName()).setReserve(auction.getReserve());
      expect(seller.getId(), result.setWindow(window).build(), laterTime);
    }
  }
}
