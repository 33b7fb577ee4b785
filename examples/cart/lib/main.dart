import 'package:cart/cart.dart';

void main(List<String> lines) => print(receipt(lines.map(Item.parse)));
